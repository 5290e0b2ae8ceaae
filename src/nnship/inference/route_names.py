"""What --via takes. Apart from the routes, so that reading nnship.yaml imports no numpy."""

ROUTES = ("parser", "nnapi")
