import pytest

from firstrung.numerics.threads import thread_count, thread_map


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")


def test_results_keep_their_order_even_when_calls_nest():
    assert thread_count() == 3
    rows = thread_map(lambda a: thread_map(lambda b: a * b, range(9)), range(40))
    assert rows == [[a * b for b in range(9)] for a in range(40)]


def test_an_error_in_any_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda x: 1 / (x - 70), range(100))
    assert thread_map(abs, [-1, -2]) == [1, 2]
