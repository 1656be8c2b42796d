from tests.support.catalogue import check_end_to_end, samples


def test_mmlu(tmp_path):
    check_end_to_end("mmlu:subject=anatomy", samples(), tmp_path)
