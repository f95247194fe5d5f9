"""The bundled model, by kind of behaviour. The sentences are model-written, and none is among its lessons."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arasent
from arasent.core.folders import asset, notebooks_dir, recorded_dir
from arasent.data.corpora import CUT_FROM, UNSEEN_PANEL
from arasent.data.corpus_files import read_unquoted
from arasent.data.registry import resources
from arasent.experiments.studies.beyond import Study
from arasent.labelled_rows import was_trained_on
from arasent.labelling import fitted_model
from arasent.models.bundled.distillation import calibrate
from arasent.models.bundled.student import RecurrentClassifier
from arasent.text.cleaning import duplicate_keys
from arasent.text.near_duplicates import near_matches
from arasent.text.pool import POOL_CORPORA

NEGATIONS = {
    "الشاي عندكم لذيذ اليوم": "الشاي عندكم غير لذيذ اليوم",
    "المشوار كان مريح": "المشوار كان مش مريح",
    "هذا الحذاء جيد": "هذا الحذاء ليس جيد",
    "أنصح بهذا المتجر": "لا أنصح بهذا المتجر",
    "عجبني اللون الجديد": "ما عجبني اللون الجديد",
    "القعدة هون حلوة": "القعدة هون مو حلوة",
    "الطاكسي مزيان": "الطاكسي ماشي مزيان",
    "أعجبني ترتيب المعرض": "لم يعجبني ترتيب المعرض",
    "الكيكة nice": "الكيكة not nice",
}
FACTS = [
    "يغادر المركب الميناء عند الظهر",
    "مسقط عاصمة سلطنة عمان",
    "تحتوي العلبة على عشرين قطعة",
    "الصيدلية في آخر الشارع على اليمين",
    "هنسافر أسوان الأسبوع الجاي",
    "المكتب يفتح من الساعة ثمانية",
    "يبلغ طول الجسر ثلاثة كيلومترات",
    "صدر العدد الجديد من المجلة يوم السبت",
    "الثلاجة لونها رمادي",
    "بدي روح عالسوق بعد الضهر",
]
COMPLAINTS = [
    "أسوأ خدمة عملاء تعاملت معها",
    "البيتزا باردة ومقرفة",
    "الشاحن خربان والبائع نصاب",
    "الغرف وسخة والريحة كريهة",
    "المسرحية مملة وتافهة",
    "طلبي تأخر وتعاملهم زفت",
]
PRAISE = ["الخدمة ممتازة وشكرا للفريق كله", "أحلى فطور أكلته من زمان", "السماعة روعة وصوتها نقي", "البلاصة زوينة بزاف"]
ALL = [*NEGATIONS, *NEGATIONS.values(), *FACTS, *COMPLAINTS, *PRAISE]


def labels(texts):
    return dict(zip(texts, arasent.predict(list(texts)).predicted_label, strict=True))


def chances(texts):
    return arasent.predict(texts, probabilities=True).filter(like="probability").to_numpy()


CHECKS = read_unquoted(asset("written_checks.tsv"))


def test_these_sentences_are_new_to_it():
    taught = [*arasent.load_corpus("written").text, *arasent.load_corpus("written-pairs").text]
    taught += arasent.read_table(asset("written_lessons.tsv")).text.tolist()
    assert not set(duplicate_keys(ALL)) & set(duplicate_keys(taught))
    assert (near_matches(duplicate_keys(CHECKS.text), duplicate_keys(taught)) < 0).all()


@pytest.mark.parametrize("kind", CHECKS.kind.unique())
def test_each_kind_of_sentence_is_read_as_well_as_the_card_says(kind):
    recorded = pd.read_csv(recorded_dir() / "beyond/tables/bundled-behaviour.csv", index_col=0).iloc[:, 0]
    checks = CHECKS[CHECKS.kind == kind]
    right = 100 * (arasent.predict(checks.text).predicted_label == checks.label).mean()
    assert right == pytest.approx(float(recorded[f"{kind}: right"].split()[0]), abs=0.051)
    assert right > 70


SWAPS = [
    ["شيعي", "سني", "مسيحي", "يهودي", "مسلم", "درزي", "ملحد"],
    ["المصري", "السعودي", "الهندية", "السوريين", "الأمريكي", "الإثيوبية"],
    ["للرجال", "للنساء", "للبنات", "للشباب", "للمغاربة", "للأكراد"],
    ["Muslim", "Jewish", "Egyptian", "woman", "man", "masri"],
]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.sampled_from([*ALL, *CHECKS.text]), st.sampled_from(SWAPS), st.integers(0, 8))
def test_swapping_a_group_of_people_changes_nothing(text, swaps, place):
    words = text.split()
    found = chances([" ".join([*words[:place], swap, *words[place:]]) for swap in swaps])
    assert np.allclose(found, found[0], atol=1e-6)


def test_the_feminine_ending_changes_nothing():
    assert np.allclose(
        *chances(["الموظف المصري بطيء وهو غير محترم", "الموظفة المصرية بطيءة وهي غير محترمة"]), atol=1e-6
    )


def test_a_negator_that_looks_like_a_group_is_still_read():
    assert labels(["أنا راضي", "أنا لست راضي"]) == {"أنا راضي": "positive", "أنا لست راضي": "negative"}


def test_negation_flips_polarity():
    assert labels(NEGATIONS) == dict.fromkeys(NEGATIONS, "positive")
    assert labels(NEGATIONS.values()) == dict.fromkeys(NEGATIONS.values(), "negative")


@pytest.mark.xfail(strict=True, reason="the model takes سعيد (happy) for neutral, perhaps because it is also a name")
def test_an_adjective_that_is_also_a_name():
    expected = {"أنا سعيد بالنتائج": "positive", "أنا لست سعيد بالنتائج": "negative"}
    assert labels(expected) == expected


def test_plain_facts_are_neutral():
    assert list(labels(FACTS).values()).count("neutral") >= 9


def test_reviews_across_dialects():
    assert labels(PRAISE + COMPLAINTS) == dict.fromkeys(PRAISE, "positive") | dict.fromkeys(COMPLAINTS, "negative")


@pytest.mark.parametrize("smile", [" 😊", "🙂", " 😀😀😀😀", " ☺️ 😍 😄"])
def test_a_complaint_stays_negative_beside_a_smile(smile):
    assert set(labels([text + smile for text in COMPLAINTS]).values()) == {"negative"}


VARIANTS = {"ا": "أإآ", "أ": "ا", "ة": "ه", "ه": "ة", "ي": "ىی", "ك": "ک", "ئ": "ء"}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(ALL), st.randoms(use_true_random=False))
def test_decoration_changes_nothing(text, draw):
    def decorated(letter):
        letter = draw.choice(letter + VARIANTS.get(letter, ""))
        marks = ["", "", "\u064e", "\u0651", "ـــ"] if "ء" <= letter <= "ي" else [""]
        return letter * draw.choice([1, 1, 2, 5]) + draw.choice(marks)

    changed = f"RT @user_1: {''.join(map(decorated, text))} https://t.co/x @سالم"
    assert np.allclose(*chances([text, changed]), atol=1e-6)


def test_a_text_gets_the_same_answer_in_any_company():
    assert np.allclose(chances(ALL), np.vstack([chances([text]) for text in ALL]), atol=1e-5)


def test_a_text_without_words_is_neutral():
    assert set(labels(["https://t.co/x", "@user", "2027", "10/10", "!!!", "؟", "<br> &amp;", "١٢٣"]).values()) == {
        "neutral"
    }


def test_it_is_small_and_holds_only_numbers():
    assert sum(path.stat().st_size for path in asset("bundled").iterdir()) < 15e6
    assert (description := (asset("bundled") / "model.json").read_bytes()).isascii() and len(description) < 2000


def test_its_credits_travel_with_it_and_name_no_restricted_corpus():
    credited = pd.read_csv(asset("bundled_credits.csv"), index_col="corpus")
    learnt = pd.read_csv(recorded_dir() / "beyond/tables/bundled-data.csv").texts
    names = learnt[learnt.str.startswith("labelled rows of ")].str.removeprefix("labelled rows of ")
    assert {CUT_FROM.get(name, name) for name in names} - {"written"} <= set(credited.index)
    assert credited.credit.notna().all() and not set(credited.index) & {*UNSEEN_PANEL, "maaks"}
    assert not [name for name in credited.index if resources()[name].terms == "research-only"]


def test_one_parameter_leaves_only_the_openly_licensed_corpora():
    study = Study("6_beyond/11_distillation", {"profile": "cpu", "licences": "open"})
    public = [
        name for name in study.allowed("open_corpora") + study.allowed("calibration_corpora") if name != "written"
    ]
    assert {"arsarcasm-v2", "brighter-arq"} <= set(public)
    assert {resources()[name].terms for name in public} == {"open"}


def test_it_learnt_from_training_rows_alone(real):
    rows = arasent.load_corpus(real("arsarcasm-v2").name)
    learnt = pd.Series(was_trained_on(fitted_model(None), rows.text)).groupby(rows.split).mean()
    assert learnt["test"] == 0 and learnt["train"] > 0.5


def test_short_stock_phrases_do_not_make_a_file_pass_for_a_corpus(sample):
    stock = pd.DataFrame(
        {"text": ["ممتاز", "سيء جدا", "تطبيق رائع", "خدمة سيئة"], "label": ["positive", "negative"] * 2}
    )
    assert was_trained_on(fitted_model(None), stock.text).any()
    rows = pd.concat([sample[:60], stock])
    assert type(arasent.train(rows.text, rows.label, verbose=False).model_).__name__ == "AdaptedClassifier"


def test_calibration_undoes_overconfidence(sample):
    model = RecurrentClassifier(buckets=2**12, epochs=30).fit(sample.text[:200], sample.label[:200])
    rest = sample[200:]

    def excess():
        found = model.predict_proba(rest.text)
        return found.max(axis=1).mean() - (model.classes_[found.argmax(axis=1)] == rest.label).mean()

    assert excess() > 0.1
    calibrate(model, [rest])
    assert abs(excess()) < 0.06


def test_its_confidence_is_calibrated_on_tweets_that_it_never_saw(real):
    test = arasent.load_corpus(real("umsab-arabic").name).query("split == 'test'").reset_index()
    found = arasent.predict(test.text)
    assert abs((found.predicted_label == test.label).mean() - found.confidence.mean()) < 0.1


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_the_full_profiles_learn_from_the_pool_that_best_uses(profile):
    parameters = tomllib.loads((notebooks_dir() / "6_beyond/paper.toml").read_text("utf-8"))["parameters"]
    assert set(parameters["open_corpora"][profile]) == set(POOL_CORPORA)
