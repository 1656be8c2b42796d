"""Results folders and grids to a board, with the choices that its ranks rest on."""
