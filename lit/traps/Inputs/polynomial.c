double polynomial(double x) { return x * x * 0.3 + x * 1.7 + 0.1; }
