"""serve.py FOLDER PORT: the admin, on a database that project/seed.py has made in FOLDER."""

import logging
import os
import sys
from pathlib import Path

import waitress
from django.core.wsgi import get_wsgi_application

folder, port = sys.argv[1], int(sys.argv[2])
os.environ.update(DJANGO_SETTINGS_MODULE="settings", APP_DATA=folder, APP_STATIC=f"{folder}/static")
sys.path.insert(0, str(Path(__file__).parent / "project"))
logging.getLogger("waitress.queue").setLevel(logging.ERROR)
server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=port, threads=16, connection_limit=500)
print("ready", flush=True)
server.run()
