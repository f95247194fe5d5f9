"""Cleaning, emojis and splits."""

import emoji
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arasent import InputError, load_corpus
from arasent.data.texts import MAX_TEXT_CHARACTERS, as_texts
from arasent.evaluation.splits import make_split, merge_duplicates, seen_in_training
from arasent.text.cleaning import NEGATORS, RECIPES, clean, duplicate_keys, stop_words
from arasent.text.emojis import extract_emojis

quick = settings(max_examples=150, derandomize=True, deadline=None)
WORDS = st.text("ابتجحدرسعفقكلمنهوي", min_size=2, max_size=6)


def test_every_emoji_of_the_reference_library_is_one_match():
    assert [one for one in emoji.EMOJI_DATA if extract_emojis(f"نص{one}نص") != [one]] == []


@quick
@given(st.lists(st.text() | st.text("ﻻأًـ😍🏽\u200d #@RT:لا"), max_size=4), st.sampled_from(list(RECIPES)))
def test_cleaning_keeps_every_row_and_treats_each_alone(texts, recipe):
    assert clean(texts, recipe) == [clean([text], recipe)[0] for text in texts]


@quick
@given(st.lists(WORDS, min_size=1, max_size=6))
def test_decoration_changes_neither_stems_nor_identity(words):
    plain, decorated = (
        " ".join(words),
        "RT @user: " + "  ".join(f"{w[0]}\u064eـ{w[1:]}" for w in words) + "! https://t.co/x",
    )
    assert len(set(clean([plain, decorated], "stems"))) == len(set(duplicate_keys([plain, decorated]))) == 1


def test_negation_survives_every_spelling():
    assert not NEGATORS & stop_words()
    assert set(clean(["ﻻ أحب", "لا احب", "لَا أُحِبّ", "ما أحب"], "stems")) == {"لا_احب"}


def test_an_overlong_text_is_refused_with_its_row():
    with pytest.raises(InputError, match=r"Text 2 .* 1,000,000"):
        as_texts(["نص", "ا" * (MAX_TEXT_CHARACTERS + 1)])


@pytest.mark.parametrize("seed", range(4))
def test_clean_splits_and_folds_share_no_words(sample, seed):
    table = pd.concat([sample, sample.assign(text=sample.text + " 🌹"), sample.assign(text="RT @a: " + sample.text)])
    split, (kept, dropped) = make_split(table, "clean", seed), merge_duplicates(table.reset_index(drop=True))
    assert len(split.rows) == len(kept) == len(table) - sum(dropped.values())
    assert not seen_in_training(split.train.text, split.validation.text).any()
    for part in [split.pooled(), *split.folds(5)]:
        assert not seen_in_training(part.train.text, part.test.text).any()
    assert sorted(pd.concat([fold.test for fold in split.folds(5)]).index) == sorted(split.pooled().train.index)
    shares = [part.label.value_counts(normalize=True) for part in (split.train, split.test)]
    assert (shares[0] - shares[1]).abs().max() < 0.04


def test_an_official_test_split_stays_whole_and_its_copies_leave_training(sample):
    table = pd.concat([sample.assign(split="train"), sample[:50].assign(split="test")])
    split = make_split(table, "clean")
    assert split.test.text.tolist() == sample.text[:50].tolist()
    assert not seen_in_training(split.pooled().train.text, split.test.text).any()


def test_the_published_split_has_the_papers_sizes(real):
    real("astc")
    split = make_split(load_corpus("astc"), "published")
    assert [len(split.train), len(split.validation), len(split.test)] == [41_126, 5_875, 11_750]
