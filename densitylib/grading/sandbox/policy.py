"""Which kinds of confinement workers are to have on this system."""

import platform
from dataclasses import dataclass

from densitylib.common.errors import UserError


@dataclass(frozen=True)
class Policy:
    system: bool = False  # Landlock on Linux, Seatbelt on macOS
    seccomp: bool = False
    user: int | None = None  # the user id that a worker changes to; the grader must be root

    @property
    def confines(self) -> bool:
        return self.system or self.user is not None

    @property
    def isolates(self) -> bool:
        """Whether nothing can pass from one worker to another. Unconfined, nothing is secret."""
        return self.system or self.user is None

    @classmethod
    def choose(cls, unconfined: bool) -> "Policy":
        """The policy for students' code. Each worker proves that it holds before running any."""
        if unconfined:
            return cls()
        if platform.system() not in ("Linux", "Darwin"):
            raise cannot_confine(f"this is {platform.system()}")
        return cls(system=True, seccomp=platform.system() == "Linux")

    @classmethod
    def for_own_code(cls) -> "Policy":
        """The policy for the course's own code: confined where that is known to work, else not."""
        if platform.system() != "Linux":
            return cls()
        from densityworker.confinement import seccomp_obstacle, system_obstacle

        return cls.choose(unconfined=bool(system_obstacle() or seccomp_obstacle()))


def cannot_confine(obstacle: str) -> UserError:
    return UserError(
        f"Students' code cannot be confined here: {obstacle}. Grade on macOS, on Linux 5.13 or "
        "later, or under WSL 2 on Windows; or pass --unconfined to `densitylib grade` and let it "
        "run with your own access to files."
    )
