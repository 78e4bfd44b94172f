"""One PyTorch trainer for every recipe. Outside a worker process, import only `interface`."""
