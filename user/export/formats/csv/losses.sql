SELECT what, count, detail FROM losses
