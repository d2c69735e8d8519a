bool blurs_a_row();

int main() { return blurs_a_row() ? 0 : 1; }
