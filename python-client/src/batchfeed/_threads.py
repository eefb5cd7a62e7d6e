"""A Feed's background threads."""

from dataclasses import dataclass

from batchfeed._position_reporter import Reporter
from batchfeed._prefetch import Prefetcher
from batchfeed._reporting import Reporting


@dataclass
class Threads:
    """Kept apart from their StepLoop, so that dropping that ends them."""

    prefetcher: Prefetcher | None = None
    reporter: Reporter | None = None
    reporting: Reporting | None = None

    def end_prefetch(self) -> None:
        if self.prefetcher:
            self.prefetcher.close()
            self.prefetcher = None

    def close(self) -> None:
        self.end_prefetch()
        if self.reporter:
            self.reporter.close()
            self.reporter = None
        if self.reporting:
            self.reporting.close()
