from grainless_app.cli import run

run()
