"""The same as `factlink eval`."""

import functools

from absl import app

from factlink.cli import arguments
from factlink.cli import main as cli

if __name__ == "__main__":
    app.run(cli.run, flags_parser=functools.partial(arguments.parse_script, "eval"))
