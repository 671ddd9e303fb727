"""A launch-bound training step and a graph-replaying decode loop. turns.h has the protocol."""

import socket
import sys
import time
from collections.abc import Callable

import torch

WIDTH, HEADS, WORDS = 256, 8, 1000


def transformer(layers: int) -> torch.nn.Module:
    layer = torch.nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, batch_first=True)
    return torch.nn.Sequential(
        torch.nn.Embedding(WORDS, WIDTH),
        torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False),
        torch.nn.Linear(WIDTH, WORDS),
    ).cuda()


def training_step() -> Callable[[], None]:
    model = transformer(layers=4)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    words = torch.randint(WORDS, (8, 64), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(words).flatten(0, 1), words.flatten())
        loss.backward()
        optimizer.step()
        loss.item()

    return step


def decode_step() -> Callable[[], None]:
    """One token a replay, which the host reads before it asks for the next."""
    model = transformer(layers=12).half().eval()
    word = torch.zeros((1, 1), dtype=torch.long, device="cuda")
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.no_grad(), torch.cuda.stream(stream):
        model(word).argmax(-1)  # libraries must set themselves up outside the capture
    with torch.no_grad(), torch.cuda.graph(graph, stream=stream):
        word.copy_(model(word).argmax(-1))

    def step() -> None:
        graph.replay()
        word.item()

    return step


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    makers = {"step": training_step, "decode": decode_step}
    # A graph is only made when it is asked for, so that the training step is measured without one.
    steps = {"step": training_step()}
    steps["step"]()
    with socket.socket(socket.AF_UNIX) as driver:
        driver.connect(sys.argv[1])
        for order in driver.makefile():
            name, count = order.split()
            if name not in steps:
                steps[name] = makers[name]()
            start = time.monotonic_ns()
            for _ in range(int(count)):
                steps[name]()
            driver.sendall(b"%d\n" % (time.monotonic_ns() - start))


if __name__ == "__main__":
    main()
