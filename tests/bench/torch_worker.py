"""The steps of the PyTorch rows. turns.h has the protocol."""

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


def gpt_step() -> Callable[[], None]:
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=6, vocab_size=16384)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

    def step() -> None:
        tokens = torch.randint(16384, (12, 512), device="cuda")
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()

    return step


def vision_step() -> Callable[[], None]:
    from torchvision.models import resnet50

    model = resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)
    images = torch.randint(256, (32, 3, 160, 160), dtype=torch.uint8).pin_memory()
    labels = torch.randint(1000, (32,), device="cuda")

    def step() -> None:
        batch = images.cuda(non_blocking=True).float().div_(255)
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(batch.contiguous(memory_format=torch.channels_last))
            loss = torch.nn.functional.cross_entropy(scores, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()

    return step


def serve_step() -> Callable[[], None]:
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=6)).cuda().half().eval()
    prompt = torch.randint(1000, (1, 200), device="cuda")

    def step() -> None:
        model.generate(prompt, min_new_tokens=8, max_new_tokens=8, pad_token_id=0)

    return step


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    makers = {"decode": decode_step, "gpt": gpt_step, "vision": vision_step, "serve": serve_step}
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
