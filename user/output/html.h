/* The frame of a self-contained page, with the style of output/page/base.css. */
#pragma once

#include <stdio.h>

/* Up to the opening of the body. `style` is further CSS, or NULL. The page may fetch nothing. */
void html_page_begin(FILE *out, const char *title, const char *style);
void html_page_end(FILE *out);

/* <tag class="css_class">text</tag>, escaped. The class may be NULL. */
void html_element(FILE *out, const char *tag, const char *css_class, const char *text);
