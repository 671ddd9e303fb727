"""A training loop that stalls now and then. With --freeze it follows kwatch's advice."""

import gc
import sys
from collections import deque

import torch

STEPS, BATCH, WIDTH = 300, 8192, 2048

# A data set's index: many small objects that last as long as the program.
index = [{"path": f"{number}.jpg", "labels": [number % 10]} for number in range(1_000_000)]
recent: deque[list[list[int]]] = deque(maxlen=20)

layers = [torch.nn.Linear(WIDTH, WIDTH) for _ in range(3)]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
gc.collect()
if "--freeze" in sys.argv:
    gc.freeze()

for step in range(STEPS):
    loss = model(torch.randn(BATCH, WIDTH, device="cuda")).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    recent.append([[step, row] for row in range(BATCH)])
    loss.item()
