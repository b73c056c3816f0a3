"""Further questions about a recording or a fit. Each answer is a few sentences and the tables behind them."""
