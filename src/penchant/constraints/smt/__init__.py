"""Trees and schemas as formulas for Z3. ``prove`` asks the questions, and only ``solver`` loads Z3."""
