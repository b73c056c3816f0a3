"""The correlation-clustering model of Liechty, Liechty and Mueller (2004), as a baseline."""
