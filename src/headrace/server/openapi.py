"""`python -m headrace.server.openapi` prints the OpenAPI document, and starts nothing."""

import json
from typing import Any

from headrace.server.app import bare_app
from headrace.server.backend import routers


def document() -> dict[str, Any]:
    app = bare_app()
    for router in routers():
        app.include_router(router)
    return app.openapi()


if __name__ == "__main__":
    print(json.dumps(document(), indent=2))
