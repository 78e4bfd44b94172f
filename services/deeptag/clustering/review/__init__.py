"""An expert's review of runs: its statistics, its reports, and its folder workflow."""
