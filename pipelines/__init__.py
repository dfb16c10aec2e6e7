"""The pipelines that ship: NAME.yaml is the recipe, and NAME.smd its trained model."""
