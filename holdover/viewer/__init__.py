"""The page behind `holdover view`: static files, and a loopback server that passes its requests to the worker."""
