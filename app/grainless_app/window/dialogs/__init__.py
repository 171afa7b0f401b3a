"""Windows of their own: export, models and fine-tuning."""
