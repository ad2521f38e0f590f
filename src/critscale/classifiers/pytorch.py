"""Calling users' PyTorch networks. PyTorch is never imported here: a user who has such a network has done that."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import get_ident
from typing import Any

from critscale.arrays import Array
from critscale.errors import CritscaleError


def call_for_inference(function: Callable[[Any], Any], spins: Array) -> Any:
    """Call a function or a module, with every PyTorch module that it uses in evaluation mode for that time."""
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "nn"):
        return function(spins)
    if not isinstance(function, torch.nn.Module):
        with _evaluation_mode() as switch, torch.nn.modules.module.register_module_forward_pre_hook(switch):
            return function(spins)
    with _evaluation_mode() as switch, torch.no_grad():
        switch(function)
        weights = next((values for values in function.parameters() if values.is_floating_point()), None)
        try:
            return function(torch.as_tensor(spins) if weights is None else torch.as_tensor(spins).to(weights))
        except (RuntimeError, ValueError, IndexError) as error:
            raise CritscaleError(
                f"The network failed on configurations of the shape {spins.shape} ({error}). Give a network for each "
                "size, like {16: f, 32: g}, and let it start with torch.nn.Unflatten if it needs another shape."
            ) from error


@contextmanager
def _evaluation_mode() -> Iterator[Callable[..., None]]:
    """Yield a function that takes a module out of training mode. On leaving, each part gets its own mode back."""
    thread = get_ident()
    with ExitStack() as undo:

        def switch(module: Any, inputs: Any = None) -> None:
            parts = list(module.modules()) if get_ident() == thread else []  # a global hook sees other threads too
            if any(part.training for part in parts):
                for part in reversed(parts):  # train() also sets the children, so they are restored after it
                    undo.callback(part.train, part.training)
                module.eval()

        yield switch
