import time


def work() -> None:
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        for _ in range(10000):
            pass


work()
