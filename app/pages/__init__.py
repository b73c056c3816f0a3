"""The dashboard's pages. A callback decodes its inputs, calls a service and renders."""
