"""`python -m holdover`, for hosts, which have no PATH to find the `holdover` command on."""

from holdover.cli import main

main()
