"""Arrays, precision and memory: what every numeric layer stands on."""
