"""Which rows belong together. Whatever holds rows out asks here, so that no row is tested on its own relatives."""
