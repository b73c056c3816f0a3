"""Wang's vector and functional models: a factor and a loading for every bin or spline coefficient."""
