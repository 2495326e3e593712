import os

from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"  # "human" rendering must open no window
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in parallel already

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
