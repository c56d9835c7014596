"""Running the app under uvicorn, and stopping it."""

import logging
import socket

import uvicorn
from fastapi import FastAPI

logger = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        # The access log would hold the text of each search.
        super().__init__(uvicorn.Config(app, access_log=False, log_config=None, ws="none"))
        self._uploads = app.state.uploads

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("Stopping once the requests in the queue are answered. Ctrl-C stops at once.")
        self._uploads.stop()
        await super().shutdown(sockets)
        # What is left gets cancelled, and uvicorn would log a traceback for each.
        logging.getLogger("uvicorn.error").disabled = self.force_exit
