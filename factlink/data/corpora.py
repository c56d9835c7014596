"""What `--data` stands for: a path, a public corpus, or the bundled sample."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from factlink.inputs.resources import SAMPLE
from factlink_core.errors import FactlinkError

logger = logging.getLogger(__name__)


def data_path(given: str | Path | None, public: Mapping[str, Callable[[], Path]]) -> Path:
    """The file or folder, downloaded if need be. It is named on standard error."""
    path = SAMPLE if given is None else Path(given)
    if not path.exists():
        if str(given) not in public:
            names = f", or name a public corpus for this model: {', '.join(public)}" * bool(public)
            raise FactlinkError(f"{given}: there is no such file or folder. Check the path{names}.")
        path = public[str(given)]()
    if path == SAMPLE:
        logger.info(
            "Data: the bundled sample, a few hundred model-written sentences. Its scores only "
            "show that the code runs. For a real corpus, give --data=%s.",
            next(iter(public), "DIR"),
        )
    else:
        logger.info("Data: %s", path)
    return path
