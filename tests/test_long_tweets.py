"""The long-tweet study: each protocol's text, each corpus's encoder, and the stand-ins that follow."""

import pytest

from arasent.data.leaks import LEAKS
from arasent.evaluation.results import evaluate
from arasent.experiments import study as study_module
from arasent.experiments.studies.long_tweets import Study, best_rate
from arasent.models.encoder.custom_head import arabert4twc
from arasent.models.light import light_model


@pytest.fixture
def make_study(tmp_path):
    def make(profile, **given):
        return Study("3_long_tweets/04_learning_rates", dict(given, profile=profile, out=tmp_path / profile))

    return make


def test_only_the_published_protocol_keeps_hards_rating_word(make_study, sample, monkeypatch):
    def load_hard(name, keep_leaks):
        texts = "استثنائي. " + sample.text
        return sample.assign(text=texts if keep_leaks else texts.map(LEAKS[name]))

    monkeypatch.setattr(study_module, "load_corpus", load_hard)
    study = make_study("paper")
    assert study.split("hard", "published").rows.text.str.startswith("استثنائي.").all()
    assert not study.split("hard", "clean").rows.text.str.startswith("استثنائي.").any()
    assert len(set(study.recorder.provenance.data_hashes.values())) == 2


@pytest.mark.parametrize(
    ("given", "on_ajgt", "on_astd"),
    [
        ({}, "mpnet-base-v2", "MiniLM-L12-v2"),
        ({"encoder": "mine"}, "mine", "mine"),
        ({"encoder": "mine", "ajgt_encoder": "larger"}, "larger", "mine"),
        ({"ajgt_encoder": "none"}, "MiniLM-L12-v2", "MiniLM-L12-v2"),
    ],
)
def test_each_corpus_gets_its_encoder(make_study, given, on_ajgt, on_astd):
    study = make_study("cpu", **given)
    assert study.encoder("ajgt").endswith(on_ajgt) and study.encoder("astd").endswith(on_astd)


@pytest.mark.parametrize("role", Study.NAMES)
def test_only_the_cpu_profile_has_stand_ins_in_its_models(make_study, role):
    def stand_ins(profile):
        study = make_study(profile)
        rates = study.settings.long_learning_rates
        models = [study.configure(arabert4twc(learning_rate=rate), role) for rate in rates]
        return {name.partition("=")[0] for name in study.recorder.provenance.stand_ins([models, light_model()])}

    assert stand_ins("paper") == stand_ins("gpu") == set()
    assert stand_ins("cpu") == {"ajgt_encoder" if role == "ajgt" else "encoder"}


def test_a_cap_on_hard_is_a_stand_in_for_hard_alone(make_study):
    study = make_study("paper", hard="sample", ajgt="sample", hard_rows=90)
    hard, ajgt = study.split("hard", "published"), study.split("ajgt", "published")
    assert len(hard.rows) == pytest.approx(90, abs=2) and len(ajgt.rows) == len(study.load("ajgt"))
    assert "a subsample" in study.recorder.provenance.stand_ins(hard)
    assert "a subsample" not in study.recorder.provenance.stand_ins(ajgt)


def test_the_paper_profile_chooses_the_rate_that_learns(make_study, tiny_encoder):
    study = make_study("paper", corpus="sample-skewed", rows=80, encoder=tiny_encoder)
    split = study.split("sanad", "clean")
    results = {
        rate: evaluate(study.configure(arabert4twc(learning_rate=rate), "sanad"), split) for rate in (1e-9, 1e-3)
    }
    assert best_rate(results) == 1e-3
