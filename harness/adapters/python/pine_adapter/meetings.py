"""Where the probes of one job wait for each other."""

import math
import threading
from collections import Counter

WAIT_SECONDS = 5.0


class Meetings:
    def __init__(self) -> None:
        self._arrived = threading.Condition()
        self._arrivals: Counter[str] = Counter()

    def meet(self, place: str, party: int) -> bool:
        """Waits until a whole party has come to the place, and says whether it did in time."""
        with self._arrived:
            self._arrivals[place] += 1
            awaited = math.ceil(self._arrivals[place] / party) * party
            self._arrived.notify_all()
            return self._arrived.wait_for(lambda: self._arrivals[place] >= awaited, WAIT_SECONDS)
