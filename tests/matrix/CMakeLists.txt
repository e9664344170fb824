heddle_add_test(products SOURCES products.c layouts.c elements.c LIBRARIES heddle_test_driver m)
