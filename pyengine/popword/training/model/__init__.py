"""What training learns: filters, zones and templates."""
