"""The country that a nationality word or a short form stands for. Few KBs list these as aliases."""

_PAIRS = """
Afghan Afghanistan, Albanian Albania, Algerian Algeria, American United States, Angolan Angola,
Argentine Argentina, Argentinian Argentina, Armenian Armenia, Australian Australia,
Austrian Austria, Azerbaijani Azerbaijan, Bahraini Bahrain, Bangladeshi Bangladesh,
Belarusian Belarus, Belgian Belgium, Bolivian Bolivia, Bosnian Bosnia and Herzegovina,
Brazilian Brazil, British United Kingdom, Bulgarian Bulgaria, Burmese Myanmar, Cambodian Cambodia,
Cameroonian Cameroon, Canadian Canada, Chilean Chile, Chinese China, Colombian Colombia,
Costa-Rican Costa Rica, Croatian Croatia, Cuban Cuba, Cypriot Cyprus, Czech Czech Republic,
Danish Denmark, Dutch Netherlands, Ecuadorian Ecuador, Egyptian Egypt, Emirati United Arab Emirates,
English England, Eritrean Eritrea, Estonian Estonia, Ethiopian Ethiopia, Fijian Fiji,
Filipino Philippines, Finnish Finland, French France, German Germany, Ghanaian Ghana, Greek Greece,
Guatemalan Guatemala, Haitian Haiti, Honduran Honduras, Hungarian Hungary, Icelandic Iceland,
Indian India, Indonesian Indonesia, Iranian Iran, Iraqi Iraq, Irish Ireland, Israeli Israel,
Italian Italy, Ivorian Ivory Coast, Jamaican Jamaica, Japanese Japan, Jordanian Jordan,
Kazakh Kazakhstan, Kenyan Kenya, Kuwaiti Kuwait, Laotian Laos, Latvian Latvia, Lebanese Lebanon,
Liberian Liberia, Libyan Libya, Lithuanian Lithuania, Malagasy Madagascar, Malawian Malawi,
Malaysian Malaysia, Malian Mali, Maltese Malta, Mexican Mexico, Moldovan Moldova,
Mongolian Mongolia, Montenegrin Montenegro, Moroccan Morocco, Mozambican Mozambique,
Namibian Namibia, Nepalese Nepal, Nepali Nepal, New-Zealander New Zealand, Nicaraguan Nicaragua,
Nigerian Nigeria, North-Korean North Korea, Norwegian Norway, Omani Oman, Pakistani Pakistan,
Palestinian Palestine, Panamanian Panama, Paraguayan Paraguay, Peruvian Peru,
Philippine Philippines, Polish Poland, Portuguese Portugal, Qatari Qatar, Romanian Romania,
Russian Russia, Rwandan Rwanda, Salvadoran El Salvador, Saudi Saudi Arabia, Scottish Scotland,
Senegalese Senegal, Serbian Serbia, Singaporean Singapore, Slovak Slovakia, Slovene Slovenia,
Slovenian Slovenia, Somali Somalia, South-African South Africa, South-Korean South Korea,
Soviet Soviet Union, Spanish Spain, Sri-Lankan Sri Lanka, Sudanese Sudan, Swedish Sweden,
Swiss Switzerland, Syrian Syria, Taiwanese Taiwan, Tanzanian Tanzania, Thai Thailand,
Tunisian Tunisia, Turkish Turkey, Ugandan Uganda, Ukrainian Ukraine, Uruguayan Uruguay,
Uzbek Uzbekistan, Venezuelan Venezuela, Vietnamese Vietnam, Welsh Wales, Yemeni Yemen,
Zambian Zambia, Zimbabwean Zimbabwe,
America United States, US United States, U-S United States, USA United States, U-S-A United States,
Britain United Kingdom, UK United Kingdom, U-K United Kingdom, USSR Soviet Union
"""

COUNTRIES = {
    word.replace("-", " ").lower(): country
    for word, country in (pair.split(maxsplit=1) for pair in _PAIRS.strip().split(","))
}
"""By the word's name key."""
