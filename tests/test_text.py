"""Cleaning, emojis and splits."""

import re

import emoji
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from arasent import InputError, load_corpus
from arasent.data.texts import MAX_TEXT_CHARACTERS, as_texts
from arasent.evaluation.splits import has_near_copy, make_split, merge_duplicates, seen_in_training
from arasent.text.cleaning import NEGATORS, RECIPES, clean, duplicate_keys, stop_words
from arasent.text.emojis import extract_emojis
from arasent.text.ngrams import count_all, count_known
from arasent.text.words import read_words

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


NOISE = ["http", "HTTPS", "URL", "h…", "htt...", "https:/…", "http:", "pic.twitter.com/a1B", "t.co/x", "&nbsp;"]
NOISE += ["<br />", "</p>", '<a href="https://example.com/?a=1&amp;b" class=x>', "&lt;br&gt;", "&#10;", "&amp;nbsp;"]


@pytest.mark.parametrize("recipe", ["folded", "invariant", "tweet", "stems"])
def test_markup_and_broken_links_change_neither_words_nor_identity(recipe):
    texts = ["يوم جميل"] + [f"يوم جميل{gap}{noise}" for noise in NOISE for gap in ("", " ")]
    assert {tuple(text.split()) for text in clean(texts, recipe)} == {tuple(clean(texts[:1], recipe)[0].split())}
    assert set(duplicate_keys(texts)) == {"يوم جميل"}


@pytest.mark.parametrize("text", ["<3 >_<", "<very good>", "<رائع>", "H&M", "a&not b", "oh... 24h...", "CURL 9.5/10"])
def test_what_only_looks_like_markup_or_a_link_stays(text):
    assert clean([text], "tweet") == [text]


@quick
@given(
    st.lists(st.lists(st.sampled_from([*NOISE, "لا", "#يوم_حلو", "😍", "<", "b", " ", "\n"])).map("".join), max_size=3)
)
def test_reading_a_word_at_a_time_agrees_with_cleaning_whole_texts(texts):
    for recipe in ("folded", "invariant"):
        words = read_words(texts, recipe)
        for row, text in enumerate(clean(texts, recipe)):
            found = [words.tokens[number] for number in words.ids[words.offsets[row] : words.offsets[row + 1]]]
            assert found == re.findall(r"\w+|[^\w\s]+", text.lower())


AWKWARD = [*NOISE, *"ﻻأًـ😍🏽\u200d\xa0\x1c\u2028\t\n #@:Σ<", "RT", "لا", "في", "مش ", "حلوووو", "ﷺ", "WWW.", "1\u20e3"]


@quick
@given(st.lists(st.text() | st.lists(st.sampled_from(AWKWARD)).map("".join), max_size=4), st.sampled_from([*RECIPES]))
def test_many_texts_are_cleaned_as_each_would_be_alone(texts, recipe):
    crowd = [f"نص {number}" for number in range(100)]
    assert clean([*texts, *crowd], recipe)[: len(texts)] == [clean([text], recipe)[0] for text in texts]
    assert duplicate_keys([*texts, *crowd])[: len(texts)] == [duplicate_keys([text])[0] for text in texts]


@quick
@given(st.lists(st.text("اب😍a \n\xa0", max_size=12), max_size=4), st.sampled_from(["word", "char"]), st.integers(1, 9))
def test_ngram_counts_are_scikit_learns(texts, analyzer, max_n):
    options = {"tokenizer": str.split, "token_pattern": None} if analyzer == "word" else {}
    training = ["اب a", *texts[:2]]
    theirs = CountVectorizer(analyzer=analyzer, ngram_range=(1, max_n), **options).fit(training)
    terms, counts = count_all(training, analyzer, max_n)
    assert terms.to_pylist() == theirs.get_feature_names_out().tolist()
    assert np.array_equal(counts.toarray(), theirs.transform(training).toarray())
    known = count_known([*texts, ""], analyzer, max_n, theirs.vocabulary_)
    assert np.array_equal(known.toarray(), theirs.transform([*texts, ""]).toarray())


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


def random_words(count, seed=0):
    return ["".join(word) for word in np.random.default_rng(seed).choice(list("ابتجحدرسعفقكلمنهوي"), (count, 5))]


def families(count=60, size=4):
    words = random_words(12 * count)
    texts = [
        " ".join([*words[12 * family : 12 * family + 12], str(copy)]) for family in range(count) for copy in range(size)
    ]
    family = np.repeat(range(count), size)
    return pd.DataFrame({"text": texts, "label": np.where(family % 2, "a", "b"), "family": family})


def test_near_copies_stay_on_one_side_of_every_split():
    split = make_split(families())
    assert len(split.rows) == 240 and len(split.test) == 48
    assert not set(split.train.family) & set(split.validation.family)
    for part in [split.pooled(), *split.folds(4)]:
        assert not set(part.train.family) & set(part.test.family)
    unwanted = split.train.iloc[0]
    assert set(split.train.family) - set(split.without([unwanted.text + " جدا"]).train.family) == {unwanted.family}


def test_near_copies_do_not_cross_an_official_split_or_its_folds():
    table = families().assign(split="train")
    table.loc[table.family >= 40, "split"] = "validation"
    table.loc[[0, 4, 239], "split"] = "test"
    table.loc[8, "split"] = "validation"
    split = make_split(table)
    assert set(split.train.family) == set(range(3, 40)) and set(split.validation.family) == {2, *range(40, 59)}
    assert all(not set(fold.train.family) & set(fold.test.family) for fold in split.folds(4))


def test_near_copies_with_opposite_labels_can_be_split():
    table = families(size=2).assign(label=["a", "b"] * 60)
    assert make_split(table).test.label.value_counts().tolist() == [12, 12]


@pytest.mark.parametrize("seed", range(8))
def test_a_giant_chain_of_near_copies_stays_in_training(seed):
    words = random_words(520, seed=1)
    chain = pd.DataFrame({"text": [" ".join(words[start : start + 20]) for start in range(500)], "label": "a"})
    split = make_split(pd.concat([chain.assign(family=-1), families(size=1)]), seed=seed)
    assert (len(split.train), len(split.validation), len(split.test)) == (542, 6, 12)
    assert all((fold.train.family == -1).sum() == 500 for fold in split.folds(4))


def test_no_syrian_test_tweet_has_a_near_copy_in_training(real):
    real("syria-tweets")
    table = load_corpus("syria-tweets").query("label != 'neutral'")
    published, split = make_split(table, "published").pooled(), make_split(table).pooled()
    assert has_near_copy(published.test.text, published.train.text).sum() > 30
    assert not has_near_copy(split.test.text, split.train.text).any()


def test_the_published_split_has_the_papers_sizes(real):
    real("astc")
    split = make_split(load_corpus("astc"), "published")
    assert [len(split.train), len(split.validation), len(split.test)] == [41_126, 5_875, 11_750]
