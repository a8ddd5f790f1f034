def pytest_collectstart(collector):
    # Every output's numbers are also in its plain text, which nbval compares exactly.
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("text/html", "stderr")
