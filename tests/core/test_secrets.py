import pytest

from benchmarks.secret_samples import SETS, samples
from benchmarks.secrets import conversation_texts, leaked, noted_facts
from memidx.core.masking import holds_credential, mask, mask_secrets
from tests.support import DATA, needs_data


def test_95_in_100_made_up_secrets_reach_no_file(tmp_path):
    made_up = [sample for name in SETS for sample in samples(name, seed=1)]
    leaks = leaked(made_up, tmp_path)
    assert len(made_up) >= 400
    assert len(leaks) <= len(made_up) * 0.05, [sample.setting for sample in leaks]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_secret_of_the_first_set_is_hidden_from_a_model(seed):
    assert [x.setting for x in samples("first", seed) if x.leaks_into(mask(x.text).text)] == []


@needs_data
def test_no_real_fact_is_taken_for_a_credential():
    assert list(filter(holds_credential, noted_facts(DATA))) == []


@needs_data
def test_real_conversations_keep_their_hashes_ids_and_paths():
    changed = [text for text in conversation_texts(DATA) if mask_secrets(text) != text]
    assert len(changed) == 2  # both list the team's own test secrets
    assert all("_KEY=" in text or "PASSWORD=" in text for text in changed)
