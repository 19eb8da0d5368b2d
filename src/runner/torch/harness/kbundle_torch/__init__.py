"""The harness of the torch runner. It runs inside the sandbox and only reports; kbundle judges outside."""
