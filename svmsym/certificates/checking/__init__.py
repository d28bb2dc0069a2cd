"""All that decides whether a claim is true. It calls no solver and no algebra."""
