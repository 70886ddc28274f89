"""`learn`: small models over our own vectors and distances, fitted to the user's labels."""
