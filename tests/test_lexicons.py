"""Lexicon files, and the classifiers that sum their polarities."""

import sys
import zipfile

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from arasent.core.errors import InputError, MissingResourceError
from arasent.core.fingerprints import fingerprint
from arasent.models import lexicon
from arasent.models.lexicon import LexiconClassifier, Translator, VaderClassifier, lexicon_baselines
from arasent.text import lexicons
from arasent.text.lexicons import load_lexicon, word_polarities

TEXTS, LABELS = ["جميل", "حزين", "حزين"], ["positive", "negative", "negative"]


@pytest.fixture
def word_list(tmp_path):
    def write(**polarities):
        file = tmp_path / "words.tsv"
        rows = "".join(f"{word}\t{polarity}\n" for word, polarity in polarities.items())
        file.write_text(f"word\tpolarity\n{rows}", encoding="utf-8")
        return str(file)

    return write


@pytest.mark.parametrize(
    ("name", "rows"), [("arsenl", 154_395), ("sifaat", 3_982), ("nileulex", 5_953), ("eesa", 2_324)]
)
def test_published_lexicons_are_read_whole(real, name, rows):
    table = getattr(lexicons, f"read_{name}")(real(name))
    assert len(table) == rows and table["polarity"].between(-1, 1).all() and table["word"].str.len().min() > 0
    assert table["polarity"].min() < 0 < table["polarity"].max()


@pytest.mark.parametrize("name", ["arsenl", "sifaat", "nileulex", "eesa"])
def test_published_lexicons_agree_on_plain_words(real, name):
    real(name)
    polarities = word_polarities(name)
    assert polarities["فاشل"] < 0 < polarities["جميل"]


def test_each_published_format_on_a_small_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "ArSenL.zip", "w") as archive:
        lines = ["//a;b;c;d;e;f;g;h", "fariH-a_1;v;0.75;0.25;9;NIL;1;NIL", "{iboti$Ar_2;n;0;1;9;NIL;2;NIL", "cut;n", ""]
        archive.writestr("ArSenL_v1.0A.txt", "\r\n".join(lines))
    (tmp_path / "ARABSENTI-LEXICON").write_text("-بديع\t7\t1 \nكئيب\t7\t2 \nأزرق\t7\t0 \nبني\t7\t\n", encoding="utf-8")
    rows = [["a notice", None], [None, None], ["Term", "Polarity"], ["بديع ", "positive"], ["دمه ثقيل", "compound_neg"]]
    pd.DataFrame(rows).to_excel(tmp_path / "NileULex_v0.27.xlsx", header=False, index=False, engine="openpyxl")
    (tmp_path / "EESA-Lexicon.csv").write_text("null,negative\nبديع,positive\n", encoding="utf-8")
    assert lexicons.read_arsenl(tmp_path).to_numpy().tolist() == [["فَرِح", 0.5], ["اِبْتِشار", -1]]
    assert lexicons.read_sifaat(tmp_path).to_numpy().tolist() == [["بديع", 1], ["كئيب", -1], ["أزرق", 0], ["بني", 0]]
    assert lexicons.read_nileulex(tmp_path).to_numpy().tolist() == [["بديع", 1], ["دمه ثقيل", -1]]
    assert lexicons.read_eesa(tmp_path).to_numpy().tolist() == [["null", -1], ["بديع", 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a lexicon"),
        (b"word,polarity\na,1\n", "not a lexicon"),
        ("word\tpolarity\nجميل\t1\n".encode("cp1256"), "UTF-8"),
        (b"word\tpolarity\n", "no entries"),
        (b"word\tpolarity\nfine\tgood\n", "'fine' is 'good'"),
        (b"word\tpolarity\nfine\tinf\n", "'fine' is 'inf'"),
        (b"word\tpolarity\nfine\n", "'fine' is ''"),
    ],
)
def test_a_bad_word_list_says_what_is_wrong(tmp_path, content, message):
    (tmp_path / "words.tsv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_lexicon(str(tmp_path / "words.tsv"))


def test_unknown_lexicon_lists_the_choices():
    with pytest.raises(InputError, match="arsenl, sifaat"):
        load_lexicon("arsnl")


def test_lemmas_are_summed_and_ties_go_to_the_training_majority(word_list):
    model = LexiconClassifier(word_list(جميل=0.1, سعيد=0.2, حزين=-0.3, wow="positive")).fit(TEXTS, LABELS)
    texts = ["والجميلة سعيده", "جميل سعيد حزين", "قطار 😍", None, "WOW", "حزين حزين جميل"]
    assert model.tally(texts)["polarity"].tolist() == [0.3, 0, 0, 0, 1, -0.5]
    assert model.tally(texts)["covered"].tolist() == [True, True, False, False, True, True]
    assert model.predict(texts).tolist() == ["positive", "negative", "negative", "negative", "positive", "negative"]
    assert clone(model).fit(TEXTS, ["positive", "positive", "negative"]).predict(["قطار"]).tolist() == ["positive"]
    assert model.predict([]).shape == (0,)


def test_tags_limit_which_words_count(word_list):
    file = word_list(في=1, حزين=-1)
    assert LexiconClassifier(file).fit(TEXTS, LABELS).tally(["حزين في"])["polarity"].item() == 0
    assert LexiconClassifier(file, tags=["ADJ"]).fit(TEXTS, LABELS).tally(["حزين في"])["polarity"].item() == -1
    with pytest.raises(InputError, match="choose from ADJ"):
        LexiconClassifier(file, tags="ADJ").fit(TEXTS, LABELS)


def test_editing_a_lexicon_changes_the_cache_key(word_list):
    model = LexiconClassifier(word_list(جميل=1))
    before = fingerprint(model)
    assert fingerprint(clone(model)) == before
    word_list(جميل=-1)
    assert fingerprint(model) != before


@pytest.mark.parametrize("model", lexicon_baselines("farahidi", None, "sample", "sample").values())
def test_only_two_named_labels_are_accepted(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(TEXTS)
    for labels in (["positive", "neutral", "negative"], [1, 0, 0]):
        with pytest.raises(InputError, match="only the labels 'positive' and 'negative'"):
            clone(model).fit(TEXTS, labels)
    with pytest.raises(InputError, match="3 texts and 2 labels"):
        clone(model).fit(TEXTS, LABELS[:2])


def test_vader_sees_emojis_only_when_asked():
    texts = ["يوم 😊", "يوم ☺️", "يوم ☺", "يوم 😭", "يوم"]
    polarity = VaderClassifier(emojis=True, translator=None).tally(texts)["polarity"]
    assert polarity[0] > 0 and polarity[1] == polarity[2] > 0 and polarity[3] < 0 and polarity[4] == 0
    assert not VaderClassifier(emojis=False, translator=None).tally(texts)["polarity"].any()
    assert VaderClassifier(translator=None).fit(TEXTS, LABELS).predict([]).shape == (0,)


def test_missing_vader_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "vaderSentiment.vaderSentiment", None)
    with pytest.raises(MissingResourceError, match=r"\[lexicons\]"):
        VaderClassifier(translator=None).tally(TEXTS)


def save_translator(folder, favourite, extra=()):
    "A tiny random sequence-to-sequence model, biased to write one word whatever it reads."
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

    words = ["<s>", "<pad>", "</s>", "<unk>", "good", "bad", "يوم", *extra]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    model = BartForConditionalGeneration(BartConfig(vocab_size=len(words), d_model=8, **sizes))
    model.final_logits_bias[0, words.index(favourite)] = 100
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def short_translations(monkeypatch):
    monkeypatch.setattr(lexicon, "_MAX_TOKENS", 5)


@pytest.mark.usefixtures("short_translations")
def test_vader_reads_the_translation_and_emojis_pass_the_translator_by(tmp_path, monkeypatch):
    folder, asked, generate = save_translator(tmp_path, "good"), [], Translator._generate
    monkeypatch.setattr(Translator, "_generate", lambda self, texts: asked.extend(texts) or generate(self, texts))
    texts = ["يوم 😭", "😭", "يوم " * 40, "يوم"]
    english = VaderClassifier(emojis=True, translator=folder).english(texts)
    assert english == ["good good good 😭", "😭", "good good good", "good good good"]
    model = VaderClassifier(emojis=False, translator=folder).fit(TEXTS, LABELS)
    assert model.predict(texts).tolist() == ["positive", "negative", "positive", "positive"]
    assert asked == ["يوم", texts[2].strip()]


@pytest.mark.usefixtures("short_translations")
def test_new_weights_in_the_same_folder_are_a_new_translator(tmp_path):
    model = VaderClassifier(translator=save_translator(tmp_path, "good"))
    before, key = model.english(["يوم"]), fingerprint(model)
    save_translator(tmp_path, "bad")
    assert (before, model.english(["يوم"])) == (["good good good"], ["bad bad bad"])
    assert fingerprint(model) != key


@pytest.mark.usefixtures("short_translations")
def test_a_multilingual_translator_is_told_to_write_english(tmp_path):
    folder = save_translator(tmp_path, "good", extra=["eng_Latn"])
    assert Translator(folder).translate(["يوم"]) == ["eng_Latn good good"]


def test_a_model_that_cannot_translate_is_one_line(tiny_encoder):
    with pytest.raises(MissingResourceError, match="translator=None") as error:
        VaderClassifier(translator=str(tiny_encoder)).tally(TEXTS)
    assert "\n" not in str(error.value)
