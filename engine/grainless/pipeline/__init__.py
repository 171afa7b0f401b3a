"""From a picture and settings to a result: steps, tiles, strengths and masks, Auto, and batches."""
