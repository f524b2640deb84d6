"""What the tools run on: the checks around each call, and the text that the model gets back."""
