SELECT text FROM caveat WHERE text NOT GLOB '~*'
