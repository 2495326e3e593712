"""Draw a gridworld as text, as an image, or in a window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from loco_gym.envs.layout import GOAL, START, WALL, Layout

PALETTE = np.full((256, 3), (243, 243, 238), np.uint8)  # the colour of each letter
PALETTE[[ord(WALL), ord(START), ord(GOAL)]] = (178, 178, 178), (150, 196, 240), (70, 180, 110)
PALETTE[ord("H")] = (110, 120, 160)  # the holes and cliffs of toy-text tasks, in plots
_AGENT_COLOUR = (222, 70, 60)


def as_text(layout: Layout, agent: tuple[int, ...]) -> str:
    """Return the map with `@` at the agent's (row, column)."""
    grid = layout.grid.copy()
    grid[agent] = b"@"
    return f"{Layout(grid)}\n"


def as_image(layout: Layout, agent: tuple[int, ...]) -> NDArray[np.uint8]:
    """Return an RGB image of the map, with a disc at the agent's (row, column)."""
    pixels = int(np.clip(768 // max(layout.grid.shape), 1, 32))  # along one square
    image = PALETTE[layout.grid.view(np.uint8)].repeat(pixels, axis=1).repeat(pixels, axis=0)
    offsets = np.indices((pixels, pixels)) - (pixels - 1) / 2
    rows, columns = np.nonzero(np.hypot(*offsets) <= 0.4 * pixels)
    image[agent[0] * pixels + rows, agent[1] * pixels + columns] = _AGENT_COLOUR
    return image


class Window:
    """A Matplotlib window that opens at the first frame."""

    def __init__(self, frames_per_second: int) -> None:
        self._frames_per_second = frames_per_second
        self._picture: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._frames_per_second,)  # a copy opens a window of its own

    def show(self, image: NDArray[np.uint8]) -> None:
        """Show one frame, for as long as a frame lasts."""
        from matplotlib import pyplot

        if self._picture is None:
            axes = pyplot.figure("loco_gym", clear=True).add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._picture = axes.imshow(image)
            if self._picture.figure.canvas.required_interactive_framework:
                self._picture.figure.show()
        self._picture.set_data(image)
        self._picture.figure.canvas.draw_idle()
        self._picture.figure.canvas.start_event_loop(1 / self._frames_per_second)

    def close(self) -> None:
        """Close the window, if it is open."""
        if self._picture is not None:
            from matplotlib import pyplot

            pyplot.close(self._picture.figure)
            self._picture = None
