from .public.bacteria_id import *  # noqa: F403
