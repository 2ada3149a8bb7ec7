"""Why a plan came out as it did."""
